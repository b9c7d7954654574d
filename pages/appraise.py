"""What does the reviewed sample say about the whole?"""

from functools import partial

from pages.sections.appraise.our_sample import our_sample
from pages.sections.appraise.their_sample import their_sample
from pages.widgets import current_dataset, is_public, tabs

dataset = current_dataset()
if is_public():
    our_sample(dataset)
else:
    tabs("whose", {"Our sample": partial(our_sample, dataset), "Check the other side's sample": their_sample})
