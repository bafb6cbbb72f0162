import numpy as np
import pytest

from edge_iris.research.contourlet import decompose, reconstruct

SIZE = 128


def grating(cycles_down, cycles_across):
    y, x = np.indices((SIZE, SIZE))
    return np.cos(2 * np.pi * (cycles_down * y + cycles_across * x) / SIZE + 0.3)


def energies(subbands):
    return np.array([np.sum(subband**2) for subband in subbands])


@pytest.mark.parametrize(
    ("shape", "levels"),
    [((8, 240), [1, 2]), ((8, 240), [1, 2, 3]), ((64, 32), [3, 4]), ((3, 16, 16), [2])],
)
def test_reconstruction_is_perfect(shape, levels):
    image = np.random.default_rng(0).uniform(0, 255, shape)
    np.testing.assert_allclose(reconstruct(decompose(image, levels)), image, atol=1e-9)


# Sixteen wedges are as narrow as the filters' transition band, so more leaks to a neighbour.
@pytest.mark.parametrize(("level", "share"), [(1, 0.99), (2, 0.9), (3, 0.9), (4, 0.6)])
def test_each_grating_lands_in_the_subband_of_its_direction(level, share):
    wedges = 2 ** (level - 1)
    for index in range(2 * wedges):
        minor = round(48 * ((2 * (index % wedges) + 1) / wedges - 1))
        wave = grating(48, minor) if index < wedges else grating(minor, 48)
        energy = energies(decompose(wave, [level]).scales[0])
        assert energy[index] > share * energy.sum(), index


@pytest.mark.parametrize(("cycles", "scale"), [(48, 2), (22, 1), (11, 0)])
def test_each_grating_lands_in_the_scale_of_its_frequency(cycles, scale):
    scales = decompose(grating(cycles, cycles // 2), [2, 2, 2]).scales
    power = [np.mean(np.square(subbands)) for subbands in scales]
    assert np.argmax(power) == scale
    assert np.argmax(energies(scales[scale])) == 1


def test_the_directional_bank_is_critically_sampled():
    subbands = decompose(np.zeros((32, 64)), [3]).scales[0]
    assert [subband.shape for subband in subbands] == [(16, 16)] * 4 + [(8, 32)] * 4


def test_eight_rows_of_240_give_the_matrices_that_azizi_and_pourreza_print():
    coarse, fine = decompose(np.zeros((8, 240)), [1, 2]).scales
    assert np.vstack(coarse).shape == (4, 120)
    assert np.vstack(fine).shape == (16, 120)


def test_a_flat_image_is_all_lowpass():
    result = decompose(np.full((16, 16), 7.0), [1, 2])
    np.testing.assert_allclose(result.lowpass, 7.0)
    assert max(energies(subbands).sum() for subbands in result.scales) < 1e-12


def test_a_size_that_cannot_be_halved_often_enough_is_named():
    with pytest.raises(ValueError, match="multiples of 8, but the image is 12 x 240"):
        decompose(np.zeros((12, 240)), [1, 2, 3])
