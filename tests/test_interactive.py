import base64

import matplotlib.pyplot as plt
import numpy as np
import pytest

import manymodels as mm


def draw(height, word="a"):
    plt.bar([word], [height])
    plt.ylim(0, 3)


def test_each_position_has_its_own_picture_and_the_first_is_saved_as_one():
    figure = mm.interact(
        draw, height=mm.Slider("Height", [1.0, 2.0], start=1.9), word=["a", "b", "c"]
    )
    assert len(set(figure.frames)) == 6
    assert figure.frames[2] == mm.interact(draw, height=[1], word=["c"]).frames[0]
    shown = figure._repr_mimebundle_()
    assert set(shown) == {"text/html", "image/png", "text/plain"}
    assert base64.b64decode(shown["image/png"]) == figure.frames[3]


def test_a_slider_of_numbers_and_words_starts_at_the_nearest_number():
    assert mm.Slider("Chance", ["any", 0.1, 0.5], start=0.4).start == 2
    with pytest.raises(ValueError, match="no value"):
        mm.Slider("Chance", ["any"], start=0.4)


def test_the_users_own_figure_is_left_alone():
    own = plt.figure()
    mm.interact(draw, height=[1, 2])
    assert plt.get_fignums() == [own.number]
    assert not own.axes


def test_an_error_at_any_position_is_raised():
    with pytest.raises(ZeroDivisionError):
        mm.interact(lambda x: draw(1 / x), x=[1, 0])


def test_labels_stay_text():
    html = mm.interact(lambda x: draw(1), x=mm.Slider("<b>", ["</script>'"])).to_html()
    assert "<b>" not in html
    assert "</script>" not in html


def test_limits_are_refused_before_drawing():
    with pytest.raises(ValueError, match="up to 200"):
        mm.interact(None, a=np.arange(100), b=np.arange(100))
    with pytest.raises(ValueError, match="drew nothing"):
        mm.interact(lambda a: None, a=[1])
