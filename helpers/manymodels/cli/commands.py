"""The commands `manymodels run` and `manymodels copy`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from manymodels.report.folders import check_replaceable, claim, write_all

TEMPLATES = ["ensemble", "ttest", "anova", "regression", "meta-analysis", "network", "compare"]
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace files of the same names in the folder."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="manymodels")
def main() -> None:
    """Bayesian model averaging on your own data, and the notebooks of the book Many Models."""


@contextmanager
def _writing_in(folder: Path) -> Iterator[Path]:
    from manymodels.cli.running import exit_on_termination

    exit_on_termination()
    try:
        with claim(folder) as scratch:
            yield scratch
    except OSError as error:
        raise click.ClickException(str(error)) from None


def _list_parameters(context: click.Context, _option: click.Option, template: str | None) -> None:
    if template:
        from manymodels.cli.parameters import describe_parameters

        click.echo(describe_parameters(template))
        context.exit()


@main.command(no_args_is_help=True)
@click.argument("template", type=click.Choice(TEMPLATES), metavar="TEMPLATE")
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-p",
    "--parameter",
    "parameters",
    type=(str, str),
    multiple=True,
    metavar="NAME VALUE",
    help="Set a parameter. Write a list as a,b and a mapping as j:yes,f:no.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the report (HTML, Word and a notebook), its figures and results.csv.",
)
@overwrite_option
@click.option(
    "--list",
    type=click.Choice(TEMPLATES),
    metavar="TEMPLATE",
    is_eager=True,
    expose_value=False,
    callback=_list_parameters,
    help="Show a template's parameters and exit.",
)
def run(
    template: str, data: Path, parameters: list[tuple[str, str]], output: Path, overwrite: bool
) -> None:
    """Analyse a file, and write a report and a notebook that you can go on editing.

    TEMPLATE is ensemble, ttest, anova, regression, meta-analysis, network or compare. DATA is a
    CSV, TSV, Excel, SPSS or R file, or a folder with one such file a participant.

    \b
    Examples:
      manymodels run anova trial.xlsx -p formula "post ~ pre + group" -o out
      manymodels run ttest sleep.csv -p x after -p y before -p paired true -o out
      manymodels run ensemble trials/ -p condition load -p levels 3,7 -o out
      manymodels run --list ensemble
    """
    # Imported here, as in the other commands, so that --help is instant.
    from manymodels.cli.running import OUTPUTS, run_template

    targets = [output / name for name in OUTPUTS]
    if any(data.samefile(each) for each in [output, *targets] if each.exists()):
        raise click.ClickException("The output would land on your data. Choose another folder.")
    with _writing_in(output) as scratch:
        check_replaceable(targets, overwrite)
        files = run_template(template, data, parameters, output, scratch)
        # A file may have been saved there while the analysis ran.
        check_replaceable(files, overwrite)
        write_all(files, scratch)
    click.echo(f"Wrote {', '.join(OUTPUTS)} and figures in {output}")


@main.command(no_args_is_help=True)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--student", is_flag=True, help="Leave out the solutions, and add answer cells.")
@overwrite_option
def copy(folder: Path, student: bool, overwrite: bool) -> None:
    """Write the book's notebooks, and the templates for your own data, into FOLDER."""
    from manymodels.classroom.copies import copy_files

    files = {folder / name: content for name, content in copy_files(student).items()}
    with _writing_in(folder) as scratch:
        changed = {
            path: content
            for path, content in files.items()
            if not (path.is_file() and path.read_bytes() == content)
        }
        check_replaceable(changed, overwrite)
        write_all(changed, scratch)
    notebooks = sum(path.suffix == ".ipynb" for path in files)
    click.echo(f"Wrote {notebooks} notebooks in {folder}")
