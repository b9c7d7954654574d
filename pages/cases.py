"""What do we have in hand, what is due, and what came back?"""

from pages.sections.cases.caseload import caseload_view
from pages.sections.cases.letters import templates_section
from pages.sections.cases.starting import office_in_view
from pages.widgets import when_opened

office = office_in_view()
caseload_view(office)
when_opened("Letter templates", "letter templates", lambda: templates_section(office))
