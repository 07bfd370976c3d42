"""CTPN, the text line detector (Tian et al. 2016)."""
