"""Azizi and Pourreza's method: co-occurrence features of contourlet subbands."""
