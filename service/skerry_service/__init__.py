"""The HTTP service: routes, storage, the job runner and the web page."""
