package ubtui_;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** Turns one mutant on, or records which are reached. It outlives the classes that call it. */
public final class Probe {
    private static final long RECORD = 0;
    private static final int LOOKS_PER_TEST = 2000;
    private static final File EXCHANGE = exchange();
    // Spares most visits to a site the look-up in `noted`.
    private static final long[] recent = new long[1024];
    private static final Set<Long> noted = new HashSet<>();
    private static final Set<Long> initialising = new HashSet<>();
    private static final StringBuilder unwritten = new StringBuilder();

    private static long active, steps, limit, patience, began, firstTest;
    private static boolean served, seen, hurried, overran, mayInitialise;
    private static int looks;

    static {
        begin(false);
    }

    private Probe() {}

    /** Whether the mutant is the one that is turned on. */
    public static boolean is(long mutant) {
        if (mutant != active) return false;
        if (!seen) {
            note("site " + mutant);
            seen = true;
        }
        return true;
    }

    /** The same, at the mutant's own site. */
    public static boolean at(long mutant) {
        mark(mutant);
        return is(mutant);
    }

    /** Reports a site or a landmark as reached. */
    public static void mark(long number) {
        if (active == RECORD && recent[slot(number)] != number) reach(number);
    }

    /** A call counts as a step, since the loop around it may be a test's own. */
    public static void enter(long landmark) {
        mark(landmark);
        step();
    }

    /** One turn of a loop. Always false. A step lost to another thread does no harm. */
    public static boolean step() {
        if (++steps > limit) check();
        return false;
    }

    /** Makes a statement of an expression. */
    public static Object drop(Object value) {
        return value;
    }

    /** A child process begins once and has no end, so it writes each event as it comes. */
    static synchronized void begin(boolean isServed) {
        String[] orders = orders();
        active = Long.parseLong(orders[0]);
        limit = Long.parseLong(orders[1]);
        patience = Long.parseLong(orders[2]);
        began = System.nanoTime();
        steps = firstTest = 0;
        served = isServed;
        seen = hurried = overran = false;
        forget();
        if (served) note("start");
    }

    /** With an empty name, what follows belongs to no test. */
    static synchronized void test(String name) {
        if (active != RECORD) return;
        if (firstTest == 0) firstTest = System.nanoTime();
        note("test " + name.replace('\n', ' ') + " " + (System.nanoTime() - firstTest));
        if (!name.isEmpty()) flush();
        forget();
    }

    /** A class was loaded, or is about to be used, so its initialiser may run. */
    static void expectInitialiser() {
        mayInitialise = true;
    }

    /** A test has failed, so a long loop is no longer worth waiting for. */
    static void hurry() {
        hurried = true;
    }

    static synchronized void end() {
        test("");
        for (long number : initialising) note("site " + number);
        initialising.clear();
        flush();
    }

    private static int slot(long number) {
        return (int) (number ^ number >>> 24) & recent.length - 1;
    }

    private static void forget() {
        noted.clear();
        Arrays.fill(recent, 0);
        mayInitialise = false;
        looks = 0;
    }

    /** An initialiser runs in whichever test comes first, so it is no part of that test's path. */
    private static synchronized void reach(long number) {
        if (!noted.contains(number)) {
            if (mayInitialise && ++looks < LOOKS_PER_TEST && isInitialising()) {
                initialising.add(number);
                return;
            }
            note("site " + number);
            noted.add(number);
        }
        recent[slot(number)] = number;
    }

    private static boolean isInitialising() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getMethodName().equals("<clinit>")) return true;
        }
        return false;
    }

    /** Past the limits every step throws, so no `catch` keeps a loop alive, and the JVM lives on. */
    private static synchronized void check() {
        if (active == RECORD) {
            limit = 2 * steps + 1024;
            note("steps " + limit);
        } else if (hurried || overran || System.nanoTime() - began > patience) {
            if (!hurried && !overran) note("overrun");
            overran = true;
            throw new Error("ubtui: the loop does not end");
        } else {
            limit = steps + 1024;
        }
    }

    private static synchronized void note(String event) {
        unwritten.append(event.concat("\n"));
        if (!served) flush();
    }

    private static void flush() {
        try (OutputStream trace = new FileOutputStream(new File(EXCHANGE, "trace"), true)) {
            trace.write(unwritten.toString().getBytes("UTF-8"));
            unwritten.setLength(0);
        } catch (IOException error) {
            Runtime.getRuntime().halt(3); // A site that went unrecorded would be called uncovered.
        }
    }

    private static String[] orders() {
        try {
            return new String(Files.readAllBytes(new File(EXCHANGE, "orders").toPath()), "UTF-8").trim().split(" +");
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }

    /** Around the probe's own classes, where a child process finds it whatever its environment. */
    private static File exchange() {
        try {
            return new File(Probe.class.getProtectionDomain().getCodeSource().getLocation().toURI()).getParentFile();
        } catch (URISyntaxException error) {
            throw new IllegalStateException(error);
        }
    }
}
