"""What a report holds, and its wording, pages and plots."""
