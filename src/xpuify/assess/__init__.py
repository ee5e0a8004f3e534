"""Findings in; blockers, routes and a verdict out."""
