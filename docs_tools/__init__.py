"""The programs that build the manual. They are not part of the package."""
