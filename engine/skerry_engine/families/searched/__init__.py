"""Small trees whose splits and shape are searched for, where a greedy tree never looks back."""
