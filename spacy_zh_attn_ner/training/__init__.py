"""What only training needs: its corpus, its schedule, augmentation and the loss."""
