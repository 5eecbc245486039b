"""From files to columns, and from columns to the rows that an analysis sees."""
