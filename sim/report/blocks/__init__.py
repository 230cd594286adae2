"""Parts of a page that several commands show."""
