"""Tables, plots and a page, made from a folder of sweep logs."""
