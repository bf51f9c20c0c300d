"""Any supported file as a `Table` of cells, whose errors name the file, the line and the value."""
