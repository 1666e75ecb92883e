import pytest
from markdown_it import MarkdownIt


@pytest.mark.parametrize(
    "text", ["The sheet is torn.", "# 2 is torn", "- 5 degrees", "1. platoon", "---", "1.5 km"]
)
def test_a_plugins_sentence_is_a_paragraph_of_its_own(project, text):
    find = "return Findings(detections=[Detection(label='fix', score=1, box=(0, 0, 9, 9))])"
    remark = f"return Findings(summary=[Sentence(text={text!r})])"
    project.configure([project.plugin("find", find), "plan-summary", project.plugin("remark", remark)])
    project.picture("a.png")
    project.run()
    page = MarkdownIt().render((project.out / "summary.md").read_text())
    assert page.endswith(f"<li>Fix at the top left.</li>\n</ul>\n<p>{text}</p>\n")
