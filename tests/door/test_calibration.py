from edge_iris.door.calibration import Focus, store_focus, stored_focus


def test_a_later_edit_of_the_config_still_counts(door):
    door.configure(camera={"focus_cm": 10})
    store_focus(door.config, Focus(13.0, 400))
    assert stored_focus(door.config) == Focus(13.0, 400)
    door.configure(camera={"focus_cm": 20})
    assert stored_focus(door.config) == Focus(8.0, 200)  # The lens is still 3 dioptres out.
    door.configure(camera={"focus_cm": 20, "iris_pixels": 180})
    assert stored_focus(door.config) == Focus(8.0, 180)


def test_a_damaged_file_leaves_the_configs_focus(door):
    store_focus(door.config, Focus(13.0, 400))
    (door.config.door.state_dir / "focus.json").write_bytes(b"\0\xff")
    assert stored_focus(door.config) is None
