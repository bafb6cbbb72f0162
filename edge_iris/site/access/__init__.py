"""Who may pass which door, and when. `who_may_pass` gives the one answer."""
