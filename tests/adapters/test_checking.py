import pytest


def outcomes(result):
    found = {}
    for finding in result.json()["rules"]:
        found.setdefault(finding["outcome"], set()).add(finding["rule"])
        assert finding["detail"] or finding["outcome"] == "passed"
    return found


def test_a_sound_environment_passes_and_what_it_never_did_is_not_claimed(shell):
    result = shell.histree("check", "--json", "--", *shell.simulator("none"))
    found = outcomes(result)
    assert result.status == 0
    assert (found["unchecked"], found["warning"]) == ({"done", "allowed"}, {"bad-action"})


@pytest.mark.parametrize(
    ("fault", "rules"),
    [
        ("version", {"version"}),
        ("dies", {"act"}),
        ("prints", {"framing"}),
        ("twice", {"one-reply"}),
        ("alphabet", {"alphabet"}),
        ("fussy", {"resettable", "unknown-keys"}),
    ],
)
def test_each_broken_rule_is_named(shell, fault, rules):
    result = shell.histree("check", "--json", "--", *shell.simulator(fault))
    assert result.status == 1
    assert outcomes(result)["failed"] == rules


def test_our_own_server_keeps_every_rule(shell):
    _, address = shell.listening("serve", "py:examples.door:Door", "--listen", "unix://s")
    found = outcomes(shell.histree("check", "--json", address))
    assert found.keys() == {"passed", "unchecked"}
    assert found["unchecked"] == {"allowed"}


def test_a_program_that_outstays_bye_is_named_and_ended(shell):
    result = shell.histree("check", "--json", "--timeout", 1, "--", *shell.simulator("lingers"))
    assert outcomes(result)["failed"] == {"bye", "close"}
