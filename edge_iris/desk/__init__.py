"""The enrolment desk: the site's operations as a page in the administrator's browser."""
