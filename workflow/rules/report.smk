FIGURES = {
    name: report(path, category="Figures", labels={"figure": path.stem})
    for name, path in session.outputs("report").items()
    if path.suffix == ".svg"
}


rule write_report:
    """Draw the figures, and put them with the tables on one page that opens offline."""
    input:
        history=ancient(plan.history),
        ratings=plan.original("ratings.h5"),
        standings=plan.original("standings.h5"),
        fit=plan.original("fit.h5"),
        bets=plan.original("bets.h5"),
        search=plan.search_files,
        outdated=session.outdated(plan.outputs("report")),
    output:
        **session.outputs("report") | FIGURES,
    log:
        plan.logs / "report.log",
    benchmark:
        plan.benchmarks / "report.tsv"
    localrule: session.is_light("report")
    resources:
        **session.resources("report"),
    params:
        **session.params,
    shell:
        "{params.hodgerank} stage report -- {params.plan:q} 2>&1 | tee -- {log:q}"
