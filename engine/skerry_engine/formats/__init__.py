"""A reader and a writer for each stored format.

Every key of a file is spelt out here and nowhere else, so a class or a field can be renamed without
breaking what users have stored. To change what a file holds, raise its `VERSION` and keep reading
the earlier ones.
"""
