"""Every page, chart and text table."""
