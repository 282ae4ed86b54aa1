"""FUNNEL: gene set tests in one subject's time course, with shared genes divided among sets (Zhang et al. 2017).

Times are scaled to 0..1, and each gene (a row) has mean 0 and sd 1.
"""
