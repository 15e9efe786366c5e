"""From kernel values to fitted weights: solvers, searches and metrics. It knows no text."""
