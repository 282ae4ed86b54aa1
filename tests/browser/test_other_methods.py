def test_peep_on_the_tuberculosis_sample(tab):
    tab.open_sample("tb").go("PEEP").shows("The disease pool holds").shows("the intended 1.2%")
    before = tab.page.locator("p.headline").inner_text()
    tab.nudge_slider(-3, "z threshold")
    assert tab.shows("z 2.2 lets through").page.locator("p.headline").inner_text() != before
    tab.click("Heterogeneity").shows("Two cases share").click("Pathways", "page").shows("3 or more cases")
    tab.click("Classification").shows("with an AUC of").click("Pin", "figure-roc").click("Pin it").click("As published")
    tab.go("Report").shows("PEEP, z threshold 2.2").shows("As published off → on")
    tab.go("Thresholds").shows("has no times").go("Compare").shows("found by any method")


def test_funnel(tab):
    tab.open_sample().go("FUNNEL", wait=False).choose("Subjects", "flu005").shows("Pathways that change over time")
    tab.shows("Interferon alpha response").click("A shared gene").fill("Gene", "stat1").shows("stat1 is in").shows(
        "stat1 in flu005"
    )
    tab.fill("Gene", "nothing").shows("has no gene or feature")


def test_lmms_and_tcgsa(tab):
    tab.open_sample("simulated").go("LMMS").shows("differ in trend").shows("Rate of change")
    tab.click("Filter").click("Cut-offs").shows("Highest R_T").shows("are informative in some group")
    tab.click("No filter").click("Clusters").choose("Number of clusters", "4").shows("fall into 4 clusters")
    tab.go("TcGSA").shows("differ in trend between the groups case, control").shows("as predicted for each subject")
    tab.choose("Groups", "case").shows("change over time in the group case").click("Pin", "figure-map").click("Pin it")
    tab.go("Report").shows("TcGSA, Groups case")
