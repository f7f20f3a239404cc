"""Networks, model files and the pipeline that turns a photo into an analysis."""
