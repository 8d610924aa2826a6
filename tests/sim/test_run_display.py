from support.example_models import Dice


def test_repr_html_escapes_parameter_values():
    class TitledDice(Dice):
        title: str = "<script>"

    html = TitledDice(title="<script>alert(1)</script>").run()._repr_html_()

    assert "<script>" not in html
    assert "&lt;script&gt;" in html
