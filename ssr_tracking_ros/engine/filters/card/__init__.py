"""The correlation filter's arithmetic in torch, for a graphics card. Importing any module here imports torch."""
