"""The table in a browser: one match, a link for each person round it, and the page that draws what `render` makes."""
