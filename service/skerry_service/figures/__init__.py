"""Charts as plotly JSON, built once for the web page, the SDK and the report."""
