"""The roster: who belongs to the site and may go where, as a spreadsheet."""
