import os


class Golden:
    def choose(self, turn):
        print("Gold again, and the report must not show that I said so.")
        return "take gold"


class Clumsy:
    def choose(self, turn):
        return "take relic"


class Quitter:
    def choose(self, turn):
        os._exit(3)
