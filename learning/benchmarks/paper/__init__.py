"""One report of the paper's Tables 1 to 4 and Figures 6 to 10, from whatever data is at hand."""
