// The reader head's dimensions, in millimetres and degrees. docs/reader-head.md gives their sources.
// The origin is the front of the lens. X is to the visitor's right, Y is up, and Z points at them.

$fn = 32;
gap = 0.4;  // Added to every hole that takes a part. Raise it if your printer prints holes small.

// The door's software assumes the first three of these.
eye_distance = 150;
lamp_offset = 60;       // From the lens to each infrared lamp.
white_led_offset = 50;  // From the lens down to the row of white LEDs.
white_led_pitch = 12;   // Between its three.

// Bought parts.
filter_diameter = 25;
filter_thickness = 3.5;
lamp_diameter = 3;
lamp_length = 4.5;  // From its flange to its tip.
led_diameter = 5;   // The white LEDs and the signal light.
mirror_size = [40, 20];
buzzer_diameter = 12;
camera_holes = [[-10.5, 0], [10.5, 0], [-10.5, 12.5], [10.5, 12.5]];
camera_depth = 9;  // From the front of the lens to the back of the board.
pivot_bolt = 4;

// The face plate, and the hood that stands on it.
wall = 3;
half_width = 73;  // These three are inside the walls.
top = 42;
bottom = -58;
face_back = -1.5;
face_front = 4.5;
lens_hole = 17;
hood_depth = 70;     // With the small opening, this keeps a face 50 mm from the lamps.
hood_opening_bottom = -48;
mirror_height = 27;  // From the lens up to the mirror's middle.
signal_light = [34, 27];
white_leds = [for (n = [-1, 0, 1]) [n * white_led_pitch, -white_led_offset, 0]];

// The case behind it.
case_back = -23;  // A screw of 25 mm passes through the case and goes 3.5 mm into the hood.
case_screws = [for (x = [-1, 1], y = [top - 5, bottom + 5]) [x * (half_width - 22), y]];
cable_slot = [22, 10];
cable_height = -24;
buzzer = [-30, -42];

// The wall bracket.
pivot = [0, (top + bottom) / 2, -12];
most_tilt_up = 45;
most_tilt_down = 15;
pivot_to_wall = 53;
bracket_thickness = 5;
bracket_height = 80;
friction_washer = 1.5;
wall_screws = [for (x = [-55, 55], y = [-28, 28]) [x, y]];  // From the middle of the bracket.
wall_screw_diameter = 4.5;
wall_hole_diameter = 25;

// Moves a part to a place on the face, and points its Z axis at the visitor's eye.
module aimed_at_eye(place) {
    to_eye = [0, 0, eye_distance] - place;
    translate(place)
        rotate(a = atan2(norm([to_eye.x, to_eye.y]), to_eye.z), v = [-to_eye.y, to_eye.x, 0])
            children();
}

// The outside of the case or hood, as a slab between two depths.
module outline(from_z, to_z, inset = 0, lower_edge = bottom) {
    grow = wall - inset;
    translate([-half_width - grow, lower_edge - grow, from_z])
        cube([2 * (half_width + grow), top - lower_edge + 2 * grow, to_z - from_z]);
}

// A hole along X with a pointed roof, which prints without support.
module pivot_hole(length) {
    radius = (pivot_bolt + gap) / 2;
    rotate([90, 0, 90]) linear_extrude(length, center = true) hull() {
        circle(radius);
        polygon([[-radius / 2, 0], [radius / 2, 0], [0, 1.6 * radius]]);
    }
}
