// Package browser tests the HTML report in headless Chromium. It is in this module so that the root one needs no browser driver.
package browser
