package ubtui_;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One run of tests, and what it showed. Each test framework has its subclass. */
abstract class Run implements Runnable {
    private static final int TRACES = 3;
    private static final int FRAMES = 12;

    private final List<String> failed = new ArrayList<>();
    private final StringBuilder output = new StringBuilder();
    private int ran;
    private boolean crashed;
    private volatile long stoppedAt;
    volatile boolean starved;
    Map<String, List<String>> request;

    abstract void runAll(List<Class<?>> classes);

    abstract void runOne(Class<?> owner, String method);

    /** Leaves the rest out, if the framework can. */
    void stop() {}

    @Override
    public void run() {
        try {
            List<String> test = request.get("test");
            List<Class<?>> classes = new ArrayList<>();
            for (String name : test.isEmpty() ? request.get("classes") : test.subList(0, 1)) {
                classes.add(Thread.currentThread().getContextClassLoader().loadClass(name));
            }
            if (test.isEmpty()) runAll(classes);
            else runOne(classes.get(0), test.get(1));
        } catch (Throwable error) {
            crash(error);
        }
    }

    synchronized void count(int tests) {
        ran += tests;
    }

    synchronized void fail(String name, Throwable error) {
        failed.add(name);
        starved |= error instanceof OutOfMemoryError;
        if (failed.size() <= TRACES) describe(name, error);
        if (stoppedAt == 0 && !request.get("stop").isEmpty()) {
            stoppedAt = System.nanoTime();
            Probe.hurry();
            stop();
        }
    }

    /** Nanoseconds since the failure that settled the matter, or 0. */
    long overtime() {
        return stoppedAt == 0 ? 0 : System.nanoTime() - stoppedAt;
    }

    synchronized Map<String, Object> answer() {
        Map<String, Object> answer = new HashMap<>();
        answer.put("failed", new ArrayList<>(failed));
        answer.put("ran", ran);
        answer.put("crashed", crashed);
        answer.put("starved", starved);
        answer.put("output", output.toString());
        return answer;
    }

    private synchronized void crash(Throwable error) {
        crashed = true;
        starved |= error instanceof OutOfMemoryError;
        describe("The test framework", error);
    }

    /** An exception of the project's own may throw again when it is asked for its message. */
    private void describe(String name, Throwable error) {
        StringWriter trace = new StringWriter();
        try {
            error.printStackTrace(new PrintWriter(trace));
        } catch (RuntimeException | Error again) {
            trace.append(error.getClass().getName());
        }
        output.append(name).append(" failed:\n");
        int frames = 0;
        for (String line : trace.toString().split("\n")) {
            frames = line.startsWith("\t") ? frames + 1 : 0;
            if (frames <= FRAMES) output.append(line).append('\n');
        }
    }
}
