def test_peep_on_the_tuberculosis_sample(tab):
    tab.open_sample("tb").shows("The disease pool holds").shows("the intended 1.2%")
    before = tab.page.locator("p.headline").inner_text()
    tab.nudge_slider(-3, "z threshold")
    assert tab.shows("z 2.2 lets through").page.locator("p.headline").inner_text() != before
    tab.click("Heterogeneity").shows("Two cases share").click("Pathways", "page").shows("three or more cases")
    tab.click("Classification").shows("with an AUC of").click("Pin", "figure-roc").click("Pin it").click("As published")
    tab.go("Report").shows("PEEP, threshold 2.2").shows("as published off → on")
    tab.go("Pathways").shows("has no times").go("Compare").shows("found by any method")


def test_funnel(tab):
    tab.open_sample().go("FUNNEL").choose("Subjects", "flu005").shows("Pathways that change over time")
    tab.shows("Interferon alpha response").click("A shared gene").fill("Gene", "stat1").shows("stat1 is in").shows(
        "stat1 in flu005"
    )
    tab.fill("Gene", "nothing").shows("Try another gene")
