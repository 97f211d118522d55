"""Where an array's elements are, how they respond, and how well they can do."""
