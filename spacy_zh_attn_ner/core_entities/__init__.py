"""What an article is about: group its mentions, rank the groups, describe the best."""
