"""The views of the pages that belong to no feature."""

from dsh_tui.control.pages.answer import AnswerPage
from dsh_tui.control.pages.chooser import Chooser
from dsh_tui.control.pages.form import Form
from dsh_tui.control.pages.report import ReportPage
from dsh_tui.control.pages.text import TextPage
from dsh_tui.view.pages.answer import AnswerView
from dsh_tui.view.pages.chooser import ChooserView
from dsh_tui.view.pages.form import FormView
from dsh_tui.view.pages.report import ReportView
from dsh_tui.view.pages.text import TextView
from dsh_tui.view.pages.view import PageViews


def add_standard_views(views: PageViews) -> None:
    views.add(Chooser.kind, ChooserView)
    views.add(TextPage.kind, TextView)
    views.add(AnswerPage.kind, AnswerView)
    views.add(ReportPage.kind, ReportView)
    views.add(Form.kind, FormView)
