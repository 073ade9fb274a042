package browser

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/report"
)

// markup is the hot key, and is in a filter and a column's name too. It would run or fetch something if it did not stay text.
const markup = `</title></svg><img src=x onerror=document.title=1><b id=in>`

const skewedJoin = `SELECT count(*), max(b.n) FROM
	(SELECT CASE WHEN range % 4 > 0 THEN '` + markup + `' ELSE 'k' || range END AS "` + markup + `" FROM range(100000)) a
	JOIN (SELECT '` + markup + `' AS k, 0 AS n UNION ALL SELECT 'k' || range, range FROM range(20000)) b ON a."` + markup + `" = b.k`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeReport(t *testing.T) (url string) {
	engine, err := shufsql.Open(shufsql.Options{Threads: 2, SpillDirs: []string{t.TempDir()}, Settings: map[string]string{
		"aqe_broadcast_enabled": "false", "exchange_force_spill": "true", "parallelism": "16",
	}})
	must(t, err)
	var monitor shufsql.Monitor
	_, err = engine.Exec(monitor.Watch(t.Context()), skewedJoin)
	must(t, err)
	must(t, engine.Close())
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	must(t, err)
	must(t, report.Query{SQL: skewedJoin, Profile: monitor.Profile()}.Write(file))
	must(t, file.Close())
	return "file://" + file.Name()
}

func openBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func TestReport(t *testing.T) {
	ctx, url := openBrowser(t), writeReport(t)
	var mu sync.Mutex
	var requests []string
	must(t, chromedp.Listen(ctx, func(event any) {
		if request, ok := event.(*network.EventRequestWillBeSent); ok {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, request.Request.URL)
		}
	}))
	// The page must be safe by its escaping alone.
	_, err := chromedp.Call(ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true})
	must(t, err)
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 900), chromedp.Navigate(url)))
	expect := func(what, condition string) {
		t.Helper()
		const helpers = `const all = s => [...document.querySelectorAll(s)], box = e => e.getBoundingClientRect(), seen = e => box(e).width > 0 && box(e).height > 0;`
		if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("(() => {"+helpers+"return "+condition+"})()")); err != nil || !holds {
			t.Errorf("%s: %v, %v", what, holds, err)
		}
	}

	findings, err := chromedp.Run(ctx, chromedp.Text(chromedp.CSS(".findings")))
	must(t, err)
	for _, want := range []string{"of the time.", "went to disk.", "was skewed, and was spread out.", "= " + markup + "."} {
		if !strings.Contains(findings, want) {
			t.Errorf("there is no %q in\n%s", want, findings)
		}
	}
	expect("values stay text", `all('img, script, #in').length == 0 && document.title.startsWith('shufsql')`)
	expect("the answer is on the first screen", `box(all('.answer')[0]).bottom < innerHeight`)
	expect("the hot partition towers over the tasks", `(([before, after]) => before > 3 * after && after > 0)(all('.answer figure path').map(e => box(e).height))`)
	expect("tasks, memory and spill are drawn", `['.tasks rect', '.band rect', '.area.memory', '.area.spilled'].every(s => all(s).some(seen))`)
	expect("they are within the timeline", `all('.timeline rect, .area').every(e => box(e).right <= box(all('.timeline')[0]).right + 2)`)
	expect("each stage has a box, and both sides feed the join", `all('.node').filter(seen).length == all('.stage').length && all('.edge.streamed').length > 0 && all('.edge.built').length == 1`)
	expect("boxes do not overlap", `all('.node').map(box).every((a, i, boxes) => boxes.slice(i + 1).every(b => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top))`)
	expect("salting is explained", `all('.verdicts li').some(e => seen(e) && e.innerText.includes('Spread a hot key') && e.innerText.includes('onerror'))`)
	expect("every link has a target", `all('a').every(a => all(a.getAttribute('href')).length == 1)`)

	expect("the last stage can be closed", `!(all('.stage').at(-1).open = false)`)
	must(t, chromedp.Do(ctx, chromedp.Click(chromedp.CSS(".node:last-child")), chromedp.WaitVisible(chromedp.CSS(".stage:last-child[open]"))))

	for _, width := range []int64{1200, 420} {
		must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 900)))
		expect("nothing is wider than the window", `document.documentElement.scrollWidth <= innerWidth`)
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(requests, []string{url}) {
		t.Errorf("the page fetched %q", requests)
	}
}
