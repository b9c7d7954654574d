"""Tables about codes that users load: CMS's code pairs and unit limits, and their own minutes and panels."""
