"""What is said of an instruction file, on the screen and on the command line alike."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.instructions.rules import Rules, UnknownRules, rules_in
from dsh_tui.instructions.survey import File, State, Survey
from dsh_tui.runtime.api import Api
from dsh_tui.sanitize import first_names


async def rules_of(api: Api, mode: str) -> Rules:
    try:
        return rules_in(await api.setup.mode_source(mode))
    except UnknownRules as error:
        raise Explained("instructions.unknown_rules", name=error) from error


def name_of(file: File, survey: Survey) -> str:
    return (
        str(file.path.relative_to(survey.root))
        if file.in_workspace and not file.is_global
        else home_relative(file.path)
    )


def reach_of(file: File, survey: Survey, words: Catalog) -> str:
    if file.is_global:
        return words("instructions.everywhere")
    if file.path.parent != survey.root:
        return words("instructions.under", folder=file.path.parent.relative_to(survey.root))
    return words("instructions.own" if file.path.name in survey.rules.local_names else "instructions.project")


def size_of(count: int) -> str:
    """In the powers of two that the limits are in."""
    value, unit = (count / (1 << 20), "MiB") if count >> 20 else (count / 1024, "KiB")
    return f"{value:.1f}".removesuffix(".0") + f" {unit}" if count >> 10 else f"{count} B"


def percent(part: int, whole: int) -> str:
    share = part / whole if whole else 0
    return "<1%" if 0 < share < 0.01 else f"{min(share, 0.99) if part < whole else share:.0%}"


def budget_of(survey: Survey, words: Catalog) -> str:
    if not (budget := survey.rules.budget):
        return words("instructions.no_budget")
    read = sum(one.state in (State.ACTIVE, State.TRUNCATED) for one in survey.files)
    sizes = {"used": size_of(survey.used), "budget": size_of(budget), "share": percent(survey.used, budget)}
    return words("instructions.budget", read=read, count=len(survey.existing), **sizes)


def trouble_of(file: File, survey: Survey, words: Catalog) -> str:
    """Why the agent does not get all of it, and what to do. Empty if all is well."""
    match file.state:
        case State.PAUSED:
            return words("instructions.paused")
        case State.DUPLICATE:
            twin = next(one for one in survey.files if one.path == file.twin)
            told = "instructions.duplicate_out" if twin.state is State.OMITTED else "instructions.duplicate"
            return words(told, name=name_of(twin, survey))
        case State.OMITTED if file.size > survey.rules.budget > 0:
            return words("instructions.omitted_alone", budget=size_of(survey.rules.budget))
        case State.OMITTED:
            return words("instructions.omitted" if survey.rules.budget else "instructions.not_in_mode")
        case State.TRUNCATED:
            return words(
                "instructions.truncated", kept=size_of(file.kept), lost=size_of(file.size - file.kept)
            )
        case State.IGNORED:
            return words(f"flaw.{file.flaw}", limit=size_of(survey.rules.largest))
    return words("instructions.imports", names=first_names(file.imports, 3)) if file.imports else ""


def unread_of(survey: Survey, words: Catalog) -> list[str]:
    return [words("instructions.unread", path=home_relative(path)) for path in survey.unread]
