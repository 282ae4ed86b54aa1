"""TcGSA: time-course gene set analysis by mixed models (Hejblum et al. 2015)."""
