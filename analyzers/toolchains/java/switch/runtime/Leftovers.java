package ubtui_;

import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.TimeZone;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.TimeUnit;

/** What a run can leave in the JDK, as it was before the run. */
final class Leftovers {
    private static final int MOST_THREADS = 200;
    private static final int GRACE_MILLISECONDS = 50;

    private final TimeZone zone = TimeZone.getDefault();
    private final Locale locale = Locale.getDefault();
    private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
    private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
    private final Properties properties = (Properties) System.getProperties().clone();
    private final Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
    private final InputStream in = System.in;
    private final PrintStream err = System.err;
    private final List<Thread> threads = threads();

    Leftovers() {
        System.setOut(new PrintStream(new Nowhere()));
        System.setErr(new PrintStream(new Nowhere()));
    }

    /** Puts back what it can. True if something is still at work that only the JVM's end can stop. */
    boolean clear() throws InterruptedException {
        boolean busy = !ForkJoinPool.commonPool().awaitQuiescence(GRACE_MILLISECONDS, TimeUnit.MILLISECONDS);
        for (Thread thread : started()) {
            if (!busy && !isIdle(thread)) thread.join(GRACE_MILLISECONDS);
            busy |= thread.isAlive() && !isIdle(thread);
        }
        TimeZone.setDefault(zone);
        Locale.setDefault(locale);
        Locale.setDefault(Locale.Category.FORMAT, format);
        Locale.setDefault(Locale.Category.DISPLAY, display);
        System.setProperties(properties);
        Thread.setDefaultUncaughtExceptionHandler(handler);
        System.setIn(in);
        System.setErr(err);
        return busy || threads.size() > MOST_THREADS;
    }

    boolean hasIdlers() {
        return !started().isEmpty();
    }

    private List<Thread> started() {
        List<Thread> started = threads();
        started.removeAll(threads);
        // The JDK's own, such as the one that lets an agent attach.
        started.removeIf(thread -> thread.getName().equals("Attach Listener"));
        return started;
    }

    /** A reaper shows that a process was started, which may live on. */
    private static boolean isIdle(Thread thread) {
        if (thread instanceof ForkJoinWorkerThread && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool()) {
            return true;
        }
        return thread.isDaemon() && thread.getState() == Thread.State.WAITING && !thread.getName().startsWith("process reaper");
    }

    private static List<Thread> threads() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) group = group.getParent();
        Thread[] found = new Thread[2 * group.activeCount() + 8];
        return new ArrayList<>(Arrays.asList(found).subList(0, group.enumerate(found)));
    }

    private static final class Nowhere extends OutputStream {
        @Override
        public void write(int value) {}

        @Override
        public void write(byte[] values, int start, int length) {}
    }
}
