"""The printed tables and the HTML report."""
