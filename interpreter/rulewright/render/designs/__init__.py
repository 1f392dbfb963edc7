"""The faces that a designer draws with templates of HTML and CSS."""
