MARKETS = session.given.markets
PREFIXES = [market_prefix(market) for market in MARKETS]
# The page links to every table, so asking for it brings them too.
ALL_TABLES = layout.all_tables(MARKETS, SEARCHED)
LINKED = [path for path in ALL_TABLES if path not in layout.tables("report")]


rule write_report:
    """Draw the figures, and put them with the tables on one page that opens offline."""
    input:
        history=session.history,
        ratings=layout.stored("gather"),
        standings=layout.stored("standings"),
        fits=[layout.stored("fit", prefix) for prefix in PREFIXES],
        bets=[layout.stored("bet", prefix) for prefix in PREFIXES],
        search=SEARCH,
        linked=LINKED,
    output:
        page=layout.report,
        figures=[figure(path) for path in layout.figures(MARKETS, SEARCHED)],
        summary=layout.stored("report"),
        tables=layout.tables("report"),
    log:
        messages=layout.logs / "report.log",
        benchmark=layout.benchmarks / "report.tsv",
    localrule: session.is_small
    resources:
        **session.site,
        **costs.requests(table_cost),
    params:
        hodgerank=hodgerank,
        settings=lambda _: as_params.as_json(settings=session.config.shown()),
        source=lambda _: as_params.digest(session.read_source),
    shell:
        "{params.hodgerank} stage report --params {params.settings:q} {params.source:q}"
        " --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
