"""What each table holds, apart from how it is written out."""
