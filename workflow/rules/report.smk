rule write_report:
    """Draw the figures, and put them with the tables on one page that opens offline."""
    input:
        rules.place_bets.output,
    output:
        plan.outputs("report"),
    log:
        plan.logs / "report.log",
    localrule: True
    shell:
        "{HODGERANK} stage report -- {PLAN_FILE:q} 2>&1 | tee -- {log:q}"
