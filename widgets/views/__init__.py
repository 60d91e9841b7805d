"""Views: pure functions from data to a chart, notation, a table or text."""
